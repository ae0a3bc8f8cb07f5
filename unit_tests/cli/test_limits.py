"""Input past the limits, and output that cannot be written."""

import os
import resource
import subprocess
from pathlib import Path

from command import PROGRAM, MetalTest, can_mount, in_own_mounts, limited, read_frames


class Limits(MetalTest):
    def assert_refused_within_2_gb(self, arguments, message):
        """CUDA and the address sanitizer reserve more than that from the start, so they go without the cap."""
        reserves = self.result("info")["device"] != "CPU" or b"__asan_init" in Path(PROGRAM).read_bytes()
        cap = None if reserves else limited(resource.RLIMIT_AS, 2 << 30)
        if reserves and "memory" in message:
            self.skipTest("this build does not start under a cap on its address space")
        self.assert_refused(arguments, message, preexec_fn=cap, env={**os.environ, "OMP_NUM_THREADS": "2"}, timeout=60)

    def test_headers_that_claim_a_billion_entries(self):
        box = "0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n"
        data = self.write("data", f"\n1000000000 atoms\n1 atom types\n{box}\nAtoms\n\n1 1 0 0 0\n")
        setfl = self.write("setfl", "\n\n\n1 Cu\n1000000000 0.1 5 1 4\n")
        upf = self.write("upf", '<UPF><PP_HEADER mesh_size="1000000000"/><PP_MESH><PP_R>0</PP_R></PP_MESH></UPF>')
        for arguments, message in [
            (["eam", *self.potential, self.write("xyz", "1000000000\n\nCu 0 0 0\n")], "after 1 of 1000000000"),
            (["eam", *self.potential, data], "after 1 of 1000000000"),
            (["eam", "--potential", setfl, self.dimer], "Nrho is 1000000000"),
            (["gravity", self.write("petar", "0 1000000000 0\n1 0 0 0 0 0 0\n")], "says 1000000000"),
            (["projectors", self.crystal, f"--pseudo=Cu={upf}", "--cutoff=1", "--output", self.folder], "mesh size"),
        ]:
            with self.subTest(message):
                self.assert_refused_within_2_gb(arguments, message)

    def test_a_near_zero_cell_and_a_huge_cutoff(self):
        tiny = self.write("tiny", '1\nLattice="1e-9 0 0 0 1e-9 0 0 0 1e-9"\nCu 0 0 0\n')
        self.assert_refused_within_2_gb(["eam", *self.potential, tiny], "too thin")
        in_metres = self.write("metres", "100000\n\n" + "".join(f"Cu {i}e-10 0 0\n" for i in range(100000)))
        self.assert_refused_within_2_gb(["eam", *self.potential, in_metres], "right unit")
        wide = self.write("wide", self.potential[1].read_text().replace("0.01 4\n", "0.01 1e9\n"))
        self.assert_refused_within_2_gb(["eam", "--potential", wide, self.crystal], "too thin")
        self.assert_refused_within_2_gb([*self.md, self.crystal, "--steps=1", "--skin=50"], "too many atoms")

    def test_running_out_of_memory(self):
        self.assert_refused_within_2_gb([*self.md, self.crystal, "--steps=1", "--replicate=300,300,300"], "host memory")
        self.assert_refused_within_2_gb([*self.md, self.crystal, "--steps=1", "--replicate=95,95,95"], "host memory")
        upf = self.write(
            "upf",
            '<UPF><PP_HEADER mesh_size="4" number_of_proj="1"/><PP_MESH><PP_R>0 1 2 3</PP_R></PP_MESH><PP_NONLOCAL>'
            '<PP_BETA.1 angular_momentum="3">0 1 1 0</PP_BETA.1><PP_DIJ>1</PP_DIJ></PP_NONLOCAL></UPF>',
        )
        arguments = ["projectors", self.crystal, f"--pseudo=Cu={upf}", "--cutoff=120", "--output", self.folder]
        self.assert_refused_within_2_gb(arguments, "host memory: the projectors")

    def test_the_limit_of_a_control_group(self):
        """The run sees a made-up hierarchy, whose top has a limit of 200 MB in the form of either version."""
        if not can_mount() or self.result("info")["device"] != "CPU":
            self.skipTest("this needs a run on the host, and a machine that lets a process mount a folder of its own")
        top = "/sys/fs/cgroup"
        limits = f"echo 200000000 | tee {top}/memory.max > {top}/memory/memory.limit_in_bytes"
        self.launcher = in_own_mounts(f'mount -t tmpfs none {top} && mkdir {top}/memory && {limits} && exec "$@"')
        self.assert_refused([*self.md, self.crystal, "--steps=1", "--replicate=60,60,60"], "but a process has 0.2")
        self.result(*self.md, self.crystal, "--steps=1", "--replicate=6,6,6")

    def test_a_closed_pipe_is_an_error(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.assert_refused([*self.md, self.crystal, "--steps", 10**9], "Broken pipe", stdout=writer)
        os.close(writer)

    def test_a_closed_pipe_is_an_error_that_leaves_a_state(self):
        state = self.folder / "state.xyz"
        process = self.start(*self.md, self.crystal, "--steps", 10**9, "--thermo=1", "--final", state, lines=5)
        process.stdout.close()
        self.assertEqual(process.wait(timeout=60), 1)
        self.assertIn(f"Broken pipe; stopped at step {read_frames(state)[0]['step']};", process.stderr.read())

    def test_a_full_disk_leaves_whole_frames_and_a_whole_state(self):
        frames, state = self.folder / "frames.xyz", self.folder / "state.xyz"
        arguments = [*self.md, self.crystal, "--replicate=3,3,3", "--temperature=300", "--steps=9", "--final", state]
        options = {"stdout": subprocess.DEVNULL, "preexec_fn": limited(resource.RLIMIT_FSIZE, 40000)}
        self.assert_refused([*arguments, "--trajectory", frames, "--every=1"], "frames.xyz: cannot write", **options)
        self.assertIn(len(frames.read_text().splitlines()), (2 * 110, 3 * 110))
        self.assertEqual(int(read_frames(state)[0]["step"]), len(read_frames(frames)))
        older = state.read_text()
        options["preexec_fn"] = limited(resource.RLIMIT_FSIZE, 5000)
        for checkpoints in ([], ["--checkpoint=0", "--thermo=1"]):
            self.assert_refused([*arguments, *checkpoints], "state.xyz: cannot write", **options)
            self.assertEqual(state.read_text(), older)
        self.assertEqual(list(self.folder.glob("state.xyz.*")), [])
