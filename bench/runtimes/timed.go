// As timed.py, among as many parked goroutines as an argument says.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"time"
)

func phaseSpin(depth int) (lost time.Duration) {
	if depth > 0 {
		return phaseSpin(depth - 1)
	}
	start := time.Now()
	for previous := time.Duration(0); previous < 100*time.Millisecond; {
		gap := time.Since(start) - previous
		if gap > 2*time.Microsecond {
			lost += gap
		}
		previous += gap
	}
	return lost
}

func phaseSleep() { time.Sleep(60 * time.Millisecond) }
func park()       { select {} }

func main() {
	for n, _ := strconv.Atoi(os.Args[len(os.Args)-1]); n > 0; n-- {
		go park()
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		start := time.Now()
		lost := phaseSpin(30)
		spun := time.Since(start)
		phaseSleep()
		fmt.Println(int64(lost), int64(spun), int64(time.Since(start)-spun))
	}
}
