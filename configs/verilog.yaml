doc: A pipelined circuit in synthesisable Verilog-2005, with a self-checking testbench.
writer: verilog

verilog:
  # The most delay between two registers, in the units of the table.
  logic_depth: 8
  # Rough figures for an FPGA. A shift by a constant, and a change of width, are only wires.
  delays:
    add: 2
    sub: 2
    mul: 6
    logic: 1      # and, or, xor
    compare: 2
    mux: 1
    shift: 3      # By a variable.
    saturate: 2
    table: 3
