# Each target sets up what it needs in .venv, through scripts/with-env.
.PHONY: help sim test pytest lint format

help: ## List the targets.
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

# In lockstep, a busy laptop slows the robot down. Without it, a stall would stop it, as on the real one.
sim: ## Stand the simulated robot up under ROS 2, and drive it. ARGS="name:=value ..." are launch arguments.
	@exec scripts/with-env --light go2 launch sim --prefer-ros2 lockstep:=true $(ARGS)

test: lint pytest ## Run the checks. ARGS go to pytest.

# One process more than there are cores, as many tests mostly wait for others that they started.
pytest: ## Run the tests alone.
	GO2_TEST_NO_SKIPS=1 scripts/with-env pytest -n $$(($$(nproc) + 1)) --maxprocesses 5 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: ## Check style, types and the direction of imports.
	scripts/with-env ruff check .
	scripts/with-env ruff format --check .
	scripts/with-env mypy
	scripts/with-env lint-imports

format: ## Format the code, and mend what the linter can.
	scripts/with-env ruff check --fix-only .
	scripts/with-env ruff format .
