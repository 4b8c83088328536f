import graphlib
import grimp


def test_no_module_imports_itself_in_a_circle_not_even_for_its_types():
    graph = grimp.build_graph("go2_policy", "go2_sim_bridge", "go2_tools", "go2_training", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # Raises CycleError, with the circle.
    assert order.index("go2_policy.safety.gate") < order.index("go2_policy.supervision.supervisor")
    libraries = [module for module in order if ".cli" not in module]
    assert not [module for module in libraries if any(".cli." in other for other in imports[module])]
