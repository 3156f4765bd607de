// Asks for a kernel's preferred work-group multiple on the host and, with OpenCL C 2.0, on the device.
// Without device-side enqueue the build fails with an error that names the feature.
const { ask } = gpu.compile(`
  kernel void ask(global uint *answers) {
    // The blocks describe kernels that could be enqueued. Neither runs.
    answers[0] = get_kernel_preferred_work_group_size_multiple(^{ answers[0] = 0; });
    answers[1] = get_kernel_preferred_work_group_size_multiple(^(local void *scratch) { answers[1] = 0; });
  }`, { options: "-cl-std=CL2.0" });

const answers = gpu.buffer("uint", 2);
ask(1, answers);
const [plain, withLocalMemory] = answers.read();
console.log("host query:", ask.preferredWorkGroupSizeMultiple);
console.log("device query, plain block:", plain);
console.log("device query, block with local memory:", withLocalMemory);
console.log("measured sub-group size:", gpu.subgroupSize());
