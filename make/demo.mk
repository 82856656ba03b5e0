demo: demo-c demo-python demo-node demo-shared
