"""The commands that make or change a linker folder: build, train and edit."""
