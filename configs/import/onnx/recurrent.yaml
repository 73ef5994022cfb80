# Recurrent layers. The first rule of each takes the nodes that the frameworks have an operator for.
import: [onnx_recurrent]

x-attributes: &attributes
  {hidden_size: optional, direction: '"forward"', layout: 0, clip: optional, activations: optional,
   activation_alpha: optional, activation_beta: optional}

ops:
  RNN:
    - &rnn
      inputs: [X, W, R, B, sequence_lens, initial_h]
      optional: [B, sequence_lens, initial_h]
      attributes: *attributes
      when: >
        not given(sequence_lens) and not given(clip)
        and (not given(activations) or (activations[0] == "Tanh" and activations[-1] == "Tanh"))
      value: onnx_recurrent.rnn(X, W, R, B, initial_h=initial_h, direction=direction, batch_first=layout != 0)
    - <<: *rnn
      when: true
      value: >
        onnx_recurrent.layer("RNN", X, W, R, B, initial_h=initial_h, direction=direction, batch_first=layout != 0,
        lengths=sequence_lens, limit=clip, f=activations[0], back_f=activations[-1],
        alpha=activation_alpha, beta=activation_beta)
  GRU:
    - &gru
      <<: *rnn
      attributes: {<<: *attributes, linear_before_reset: 0}
      when: not given(sequence_lens) and not given(clip) and not given(activations)
      value: >
        onnx_recurrent.gru(X, W, R, B, initial_h=initial_h, direction=direction, batch_first=layout != 0,
        linear_before_reset=linear_before_reset != 0)
    - <<: *gru
      when: true
      value: >
        onnx_recurrent.layer("GRU", X, W, R, B, initial_h=initial_h, direction=direction, batch_first=layout != 0,
        linear_before_reset=linear_before_reset != 0, lengths=sequence_lens, limit=clip,
        f=activations[0], g=activations[1], back_f=activations[-2], back_g=activations[-1],
        alpha=activation_alpha, beta=activation_beta)
  LSTM:
    - &lstm
      inputs: [X, W, R, B, sequence_lens, initial_h, initial_c, P]
      optional: [B, sequence_lens, initial_h, initial_c, P]
      attributes: {<<: *attributes, input_forget: 0}
      when: not given(sequence_lens) and not given(clip) and not given(activations) and not given(P) and input_forget == 0
      value: >
        onnx_recurrent.lstm(X, W, R, B, initial_h=initial_h, initial_c=initial_c, direction=direction,
        batch_first=layout != 0)
    - <<: *lstm
      when: true
      value: >
        onnx_recurrent.layer("LSTM", X, W, R, B, initial_h=initial_h, initial_c=initial_c, direction=direction,
        batch_first=layout != 0, input_forget=input_forget != 0, lengths=sequence_lens, peepholes=P, limit=clip,
        f=activations[0], g=activations[1], h=activations[2],
        back_f=activations[-3], back_g=activations[-2], back_h=activations[-1],
        alpha=activation_alpha, beta=activation_beta)
