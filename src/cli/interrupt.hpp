// SIGINT and SIGTERM as a request to stop in good order.
#pragma once

namespace potentia::cli {

/// From here on the first signal only sets interrupted(), and discards standard output: its reader may have ended
/// too, as tee does, or stopped reading, as mpirun does. A signal over a second after the first kills the process.
void catch_interrupts();
bool interrupted();
/// Returns interrupted(). If that is false, standard output is intact, and the next signal kills the process.
bool stop_catching_interrupts();

}  // namespace potentia::cli
