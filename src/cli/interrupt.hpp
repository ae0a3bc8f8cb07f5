// Signals as a request to stop in good order: those of a user, of a terminal that closes, and of a batch system.
#pragma once

namespace potentia::cli {

/// From here on a signal only sets interrupted(). A second SIGINT or SIGTERM, over a second after the first, kills the
/// process. With `discards_output` a signal also discards standard output: its reader may have ended too, as tee does,
/// or stopped reading, as mpirun does.
void catch_interrupts(bool discards_output);
bool interrupted();
/// Returns interrupted(). If that is false, standard output is intact, and the next SIGINT or SIGTERM kills the
/// process.
bool stop_catching_interrupts();

}  // namespace potentia::cli
