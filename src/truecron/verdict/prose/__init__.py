"""Reading a final message: sentences become words, are weighed, and the heaviest decides."""
