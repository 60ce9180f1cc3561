package main

import "os"

type mixer struct{ factor int }

func (m *mixer) step(value int) int {
	return (value ^ value>>7) * m.factor
}

//go:noinline
func churn(m *mixer, rounds int) int {
	value := 7
	for i := 0; i < rounds; i++ {
		value = m.step(value)
	}
	return value
}

func main() {
	os.Exit(churn(&mixer{77}, len(os.Args)*100000000) & 1)
}
