.PHONY: demo-hooks
demo: demo-c demo-python demo-node demo-shared demo-hooks demo-orchestrator

demo-hooks: python-dev node-dev
	@examples/hooks/demo.sh $(VENV)/bin/python
