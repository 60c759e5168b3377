# Functions for the filters of tests/lib.sh. The input is an array of records, and $plan is the text of the last plan.
def records($type): map(select(.type == $type));
def count($type): records($type) | length;
def machine: records("machine")[0];
def results($kernel): records("result") | map(select(.kernel == $kernel));
def result($kernel; $event): results($kernel) | map(select(.event == $event))[0];
def value($kernel; $event): result($kernel; $event).value;
def verdicts($check): records("check") | map(select(.name == $check).verdict);

# The plan line that produced a record.
def command: if .line then ($plan / "\n")[.line - 1] else null end;

# The errors of the kernel that is named $source. Other commands, and built-in kernels that run more than once, cannot
# have a --name: for those, $source is one or more consecutive arguments of the plan line.
def errors($source):
    records("error") | map(select(.kernel == $source or (" \(command) " | contains(" \($source) "))));

# For each error, its kernel, or else the --name on its plan line, or else that whole line.
def error_sources: records("error") | map(.kernel // (command | (strings | capture("--name (?<name>[^ ]+)").name) // .));
