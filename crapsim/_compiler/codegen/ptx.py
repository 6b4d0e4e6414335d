"""PTX, the assembly language of NVIDIA's GPUs. Making it needs no GPU and no CUDA toolkit."""

_TRIPLE = "nvptx64-nvidia-cuda"
OLDEST_GPU = "sm_70"  # the driver translates PTX for this into code for any later one


def to_ptx(assembly: str) -> str:
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(cpu=OLDEST_GPU, opt=2)
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    with llvm.create_context() as context, llvm.parse_assembly(assembly, context) as module:
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        module.verify()
        with llvm.create_pass_builder(machine, options) as builder:
            builder.getModulePassManager().run(module, builder)
        return str(machine.emit_assembly(module))
