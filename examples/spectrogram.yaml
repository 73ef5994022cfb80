import: [dsp]
dims: {Frame: 32}
components:
  main:
    doc: The power spectra of half-overlapping Hann frames of a signal, after pre-emphasis.
    args:
      - x: input f32[(Frames + 1) * (Frame // 2)]
      - power: output f32[Frames, Frame // 2 + 1]
    body:
      - emphasis: sharp = dsp.fir(x, [1, -0.97])
      - frames[t, n] = sharp[t * (Frame // 2) + n] for t < Frames, n < Frame
      - spectra = dsp.rfft(frames * dsp.hann(Frame, sym=false, T=f32), C=c64)
      - power = abs(spectra) ** 2
