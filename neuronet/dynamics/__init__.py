"""How a network runs: rules, timings, schedules and the run loop."""
