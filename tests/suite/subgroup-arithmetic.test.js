import { assert, assertEqual, assertThrows, skip, test } from "kiln/test";
import { Reduction, reportedSize } from "../../scripts/bench/lib/subgroup.js";

const mayRequire = gpu.info.extensions.includes("cl_intel_required_subgroup_size");

function reduced(method, options) {
  const reduction = new Reduction({ op: "add", n: 256, width: 64, required: 0, rounds: 2, ...options });
  reduction.run(method);
  return reduction;
}

function assertOnlyMeasuredSizeVerifies(reduction) {
  assert(reduction.measuredSize() !== reportedSize);
  reduction.verify(reduction.measuredSize());
  assertThrows(() => reduction.verify(reportedSize), `with sub-groups of ${reportedSize}`);
}

for (const op of ["add", "multiply"]) {
  for (const method of ["loop", "intrinsic"]) {
    test(`${op} by ${method} is right in every element`, () => {
      const reduction = reduced(method, { op });
      reduction.verify(reduction.measuredSize());
      reduction.output.write([-1], 255);
      assertThrows(() => reduction.verify(reduction.measuredSize()), "255");
    });

    test(`${op} by ${method} in narrow groups passes by the measured size and fails by the reported one`, () => {
      const reduction = reduced(method, { op, width: 2 });
      if (reduction.measuredSize() === reportedSize) skip("narrow groups keep the reported size");
      assertOnlyMeasuredSizeVerifies(reduction);
    });

    test(`${op} by ${method} at a required size passes by the measured size and fails by the reported one`, () => {
      if (!mayRequire) skip("the device cannot require a sub-group size");
      const required = reportedSize === 32 ? 16 : 32;
      const reduction = reduced(method, { op, required });
      assertEqual(reduction.measuredSize(), required);
      assertOnlyMeasuredSizeVerifies(reduction);
    });
  }
}
