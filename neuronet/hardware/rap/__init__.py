"""The Ring Array Processor: one node program, run word by word in SimPy or timed in closed form."""
