#error an include is relative to the file that has it
