// Asks for a kernel's preferred work-group multiple on the host and, with OpenCL C 2.0, on the device.
console.log("measured sub-group size:", gpu.subgroupSize());

if (!gpu.info.features.includes("__opencl_c_device_enqueue") && !gpu.info.version.startsWith("OpenCL 2.")) {
  console.log(`${gpu.info.name} lacks device-side enqueue (__opencl_c_device_enqueue), which the rest of this example needs.`);
  kiln.exit(0);
}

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
