"""What is the same for every engine that holds the data outside this process."""
