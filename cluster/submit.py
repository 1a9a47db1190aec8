"""The script for `ray submit`. It runs a study that is on the head, with the voxtune that `ray up` installed there.

    ray submit cluster/lab.yaml cluster/submit.py -- STUDY [options of `voxtune run`] [--detach]

Ray hands the arguments to the head's shell unquoted, and exits with 1 for any failure: the last line has the true
status. `voxtune submit` has neither fault, and also brings the study and its code.
"""

import sys

from voxtune.submission.head import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
