#!/usr/bin/env bash
#SBATCH --ntasks=16 --time=24:00:00 --requeue --open-mode=append
#SBATCH --signal=B:USR1@300

mpirun potentia md cell.extxyz --potential CuNi.eam.alloy --replicate 20,20,20 --temperature 2000 \
  --langevin 2000:300 --pressure 0 --dt 0.002 --steps 100000000 --thermo 10000 \
  --trajectory frames.extxyz --every 100000 --final state.extxyz --resume &

# Five minutes before the time is up, the run saves its state, and the job goes back into the queue.
# The signal goes to this node's ranks if they can be found, since not every mpirun passes it on.
trap 'pkill -USR1 -x -P $! potentia || kill -USR1 $!; wait $!; scontrol requeue "$SLURM_JOB_ID"' USR1
wait $!
