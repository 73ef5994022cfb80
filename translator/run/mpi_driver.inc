// The program that hdfg-run starts on each rank. It follows a kernel called `model`, `hdfg_entry`, and the
// macros HDFG_SIZES and HDFG_TENSORS. Rank 0 answers each line of its input, a letter and a count, with a line
// that starts with a status. Whole tensors pass through a file in the folder that its argument names.
#include <stdio.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace hdfg_driver {

struct Tensor {
  const char* name;
  char kind;  // The letter that asks for it: `i`nput, `o`utput or `s`tate.
  size_t rank;
  size_t element_bytes;
  size_t whole_bytes;
  std::vector<char> block = {};
};

void move_tensors(model_instance* self, std::vector<Tensor>& tensors, char kind, FILE* file) {
  for (Tensor& tensor : tensors) {
    if (tensor.kind != kind) continue;
    std::vector<char> whole(file != nullptr ? tensor.whole_bytes : 0);
    if (kind == 'i') {
      if (!whole.empty() && fread(whole.data(), whole.size(), 1, file) != 1) MPI_Abort(MPI_COMM_WORLD, 1);
      model_scatter(self, HDFG_SIZES tensor.name, whole.data(), tensor.block.data(), 0);
    } else {
      model_gather(self, HDFG_SIZES tensor.name, kind == 's' ? model_state(self, tensor.name) : tensor.block.data(), whole.data(), 0);
      if (!whole.empty()) fwrite(whole.data(), whole.size(), 1, file);
    }
  }
  if (file != nullptr) fclose(file);
}

void serve(model_instance* self, const std::string& folder, FILE* answers) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int64_t sizes[] = {HDFG_SIZES 0};
  std::vector<Tensor> tensors = {HDFG_TENSORS};
  std::vector<void*> pointers;
  for (Tensor& tensor : tensors) {
    if (self == nullptr || tensor.kind == 's') continue;
    std::vector<int64_t> firsts(tensor.rank), counts(tensor.rank);
    model_block(self, HDFG_SIZES tensor.name, firsts.data(), counts.data());
    size_t bytes = tensor.element_bytes;
    for (const int64_t count : counts) bytes *= size_t(count);
    tensor.block.resize(bytes);
    pointers.push_back(tensor.block.data());
  }
  while (true) {
    char letter = 'q';
    long long request[2] = {};
    if (rank == 0 && scanf(" %c %lld", &letter, &request[1]) != 2) letter = 'q';
    request[0] = letter;
    MPI_Request waiting;
    MPI_Ibcast(request, 2, MPI_LONG_LONG, 0, MPI_COMM_WORLD, &waiting);
    // A blocking call would spin, and take the cores from whatever runs between two requests.
    for (int is_done = 0; MPI_Test(&waiting, &is_done, MPI_STATUS_IGNORE), is_done == 0;) usleep(200);
    letter = char(request[0]);
    if (letter == 'q') return;
    int status = self == nullptr ? 2 : 0;
    std::string answer;
    if (status == 0 && letter == 'r') {
      MPI_Barrier(MPI_COMM_WORLD);
      const double start = MPI_Wtime();
      for (long long n = 0; n < request[1] && status == 0; ++n) status = hdfg_entry(self, sizes, pointers.data());
      MPI_Barrier(MPI_COMM_WORLD);
      answer = std::to_string((MPI_Wtime() - start) * 1e9) + "e-9";
    } else if (status == 0 && letter == 'u') {
      int64_t own[3];
      model_usage(self, &own[0], &own[1], &own[2]);
      std::vector<int64_t> all(3 * size_t(ranks));
      MPI_Gather(own, 3, MPI_INT64_T, all.data(), 3, MPI_INT64_T, 0, MPI_COMM_WORLD);
      for (const int64_t bytes : all) answer += std::to_string(bytes) + " ";
    } else if (status == 0) {
      FILE* const file = rank == 0 ? fopen((folder + "tensors").c_str(), letter == 'i' ? "rb" : "wb") : nullptr;
      if (rank == 0 && file == nullptr) MPI_Abort(MPI_COMM_WORLD, 1);
      move_tensors(self, tensors, letter, file);
    }
    if (rank == 0) fprintf(answers, "%d %s\n", status, answer.c_str());
    fflush(answers);
  }
}

}  // namespace hdfg_driver

int main(int argc, char** argv) {
  // What a user's own function prints must not pass for an answer.
  FILE* const answers = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const std::string folder = argv[1];
  model_instance* const self = model_create((folder + "model.weights").c_str());
  hdfg_driver::serve(self, folder, answers);
  model_destroy(self);
  MPI_Finalize();
}
