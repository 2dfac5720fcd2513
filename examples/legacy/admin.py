"""A command for support staff. It shares a helper with the workflow."""

from references import new_reference

if __name__ == "__main__":
    print(new_reference())
