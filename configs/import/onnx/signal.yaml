ops: {}
