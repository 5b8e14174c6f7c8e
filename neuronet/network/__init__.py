"""What is simulated: T, I and the energy."""
