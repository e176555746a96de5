"""The tables that trainers keep beside their event files, or instead of them.

Each is handed on as the `EventFile` that the trainer would have written, with a `Table`.
"""
