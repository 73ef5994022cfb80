import: [control]
components:
  main:
    doc: Tracks the position and velocity of a point in the plane from one noisy position each run.
    args:
      - seen: input f32[2]
      - dt: param f32 = 0.1
      - acceleration_noise: param f32 = 2
      - sensor_noise: param f32 = 0.5
      - position: output f32[2]
      - velocity: output f32[2]
    body:
      - motion = [[1, dt], [0, 1]]
      - push = acceleration_noise * [dt ** 2 / 2, dt]
      - spread[i, j] = push[i] * push[j]
      - axis: estimate[a] = control.kalman([seen[a]], motion, [[1, 0]], spread, [[sensor_noise ** 2]])
      - position = estimate[:, 0]
      - velocity = estimate[:, 1]
