// Warrant with its journal in memory.
package main

import (
	"example.com/warrant/bench/contenders/subject"
	"example.com/warrant/bench/job"
)

func main() {
	j := job.Read()
	j.Time(subject.Ask(subject.Agent(j)))
}
