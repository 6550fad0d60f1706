package lint

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPartsShareTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, start := &allowance{limit: time.Minute}, time.Now()
		for i, want := range []bool{true, true, false, false} {
			got, isDone := within(shared, func() bool {
				time.Sleep(25 * time.Second)
				return true
			})
			if got != want || isDone != want {
				t.Errorf("part %d gives %v, and is done: %v", i, got, isDone)
			}
		}
		if waited := time.Since(start); waited != time.Minute {
			t.Errorf("it has waited for %s", waited)
		}
		// The part that was abandoned must end before the test may.
		time.Sleep(time.Minute)
	})
}
