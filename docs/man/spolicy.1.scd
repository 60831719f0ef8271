spolicy(1)

# NAME

spolicy - check a Slurm priority policy, explain it, and try a change
