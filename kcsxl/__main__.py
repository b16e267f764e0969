from kcsxl.cli import main

main()
