from foreshock._cli import main

main(prog_name="foreshock")
