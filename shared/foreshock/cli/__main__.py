from foreshock.cli import main

main(prog_name="foreshock")
