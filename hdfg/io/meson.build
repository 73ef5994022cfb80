onnx_tensor_proto = custom_target(
  'onnx_tensor_proto',
  input: 'onnx_tensor.proto',
  output: ['onnx_tensor.pb.cc', 'onnx_tensor.pb.h'],
  command: protoc_command + 'hdfg/io/onnx_tensor.proto',
)
onnx_model_proto = custom_target(
  'onnx_model_proto',
  input: 'onnx_model.proto',
  output: ['onnx_model.pb.cc', 'onnx_model.pb.h'],
  command: protoc_command + 'hdfg/io/onnx_model.proto',
  depend_files: 'onnx_tensor.proto',
)
# Generated files share file-local names, so each is a part of its own.
core_parts += {'onnx_messages': onnx_tensor_proto, 'onnx_model_messages': [onnx_model_proto, onnx_tensor_proto[1]]}
generated_headers += [onnx_tensor_proto[1], onnx_model_proto[1]]

core_parts += {'io': files(
  'csv.cpp',
  'csv_number.cpp',
  'files.cpp',
  'files_read.cpp',
  'interruption.cpp',
  'npy.cpp',
  'npz.cpp',
  'onnx_tensor.cpp',
  'safetensors.cpp',
  'source_cursor.cpp',
  'tensor_file.cpp',
  'utf8.cpp',
  'yaml_fields.cpp',
  'yaml_scalar.cpp',
  'yaml_tree.cpp',
)}
