"""What reading refuses. Each limit is far above real use, and passing it gives a notice."""

MAX_RECORD_BYTES = 256 << 20  # a larger record is stepped over, unread
MAX_DAMAGED_HEADERS = 1000  # in one file; what follows is not read
MAX_SETTINGS_BYTES = 1 << 20  # of one epochs.json, or one file of hyperparameters
MAX_DEPTH = 64  # directories below a root
MAX_VISITS = 32  # names under which symbolic links may lead to one directory
MAX_TABLE_BYTES = 256 << 20  # of one CSV log or trainer_state.json
MAX_TABLE_RESTARTS = 1000  # places in one CSV log where the epoch goes back
# These two pass without a notice, since the file is then taken for no log at all.
MAX_HEADER_BYTES = 64 << 10  # of a CSV file's first line
MAX_ALIKE_LOOKS = 8  # CSV files of one directory whose names differ only in their numbers
