doc: The scalar dataflow graph that the TABLA accelerator's compiler takes.
writer: tabla

tabla:
  operations: {add: "+", sub: "-", mul: "*", div: "/", less: "<", greater: ">", sigmoid: sigmoid}
