from loop_machines.cli import main

main()
