"""What the daemon needs of the world. Another forge, agent or store fits here, and nowhere else."""
