// A goroutine spins, sleeps and waits for a channel, among as many parked ones as the argument
// says. It starts at the first line of input, and prints the nanoseconds of each phase.
package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

func spin() {
	for end := time.Now().Add(170 * time.Millisecond); time.Now().Before(end); {
	}
}

func sleep()   { time.Sleep(110 * time.Millisecond) }
func receive() { <-time.After(50 * time.Millisecond) }
func park()    { select {} }

func main() {
	for n, _ := strconv.Atoi(os.Args[1]); n > 0; n-- {
		go park()
	}
	fmt.Scanln()
	var spent [3]time.Duration
	for round := 0; round < 12; round++ {
		for i, phase := range []func(){spin, sleep, receive} {
			begin := time.Now()
			phase()
			spent[i] += time.Since(begin)
		}
	}
	for i, name := range []string{"main.spin", "main.sleep", "main.receive"} {
		fmt.Println(name, spent[i].Nanoseconds())
	}
}
