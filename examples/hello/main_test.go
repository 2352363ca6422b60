package main

import "os"

func Example_hello() {
	_ = hello(os.Stdout, policy{person{"Ada"}}, "Ada", false)
	// Output:
	// Intent:     Greet Ada.
	// Plan:       call greet with {"name":"Ada"}
	// Tool:       Hello, Ada!
	// Reflection: done. Hello, Ada!
}

func Example_toolFails() {
	_ = hello(os.Stdout, policy{person{"Ada"}}, "Ada", true)
	// Output:
	// Intent:     Greet Ada.
	// Plan:       call greet with {"name":"Ada"}
	// Tool:       error: the greeting service is down
	// Reflection: not done. I could not finish this, because greet failed: the greeting service is down. Could you check the request?
}
