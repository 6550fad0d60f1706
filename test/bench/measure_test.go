//go:build bench && linux

package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	tools      = flag.String("tools", "../../.tools", "the folder that .ci/install fills")
	runs       = flag.Int("runs", 5, "how many times each side runs; the median counts")
	repository = flag.String("repo", "", "a repository to measure, besides the generated ones")
	govuk      = flag.String("govuk", "", "a clone of alphagov/govuk-helm-charts, to measure a comparison in")
	chart      = flag.String("chart", "", "a chart that takes Traefik's ports, to measure with 10,000 of them")
)

// kubeheft is the program, built from this checkout.
var kubeheft string

func TestMain(m *testing.M) {
	flag.Parse()
	dir, err := os.MkdirTemp("", "kubeheft-bench")
	if err == nil {
		*tools, err = filepath.Abs(*tools)
	}
	kubeheft = filepath.Join(dir, "kubeheft")
	if err == nil {
		build := exec.CommandContext(context.Background(), "go", "build", "-o", kubeheft, "../../cmd/kubeheft")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	status := 1
	if err == nil {
		status = m.Run()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	os.Exit(status)
}

// job is a list of commands that run one after another in a folder, and are timed together.
type job struct {
	dir      string
	commands [][]string
	// before runs untimed, ahead of each run.
	before func()
}

func checkJob(dir string, args ...string) job {
	return job{dir: dir, commands: [][]string{append([]string{kubeheft, "check", "--offline", "--fail-on", "never", "--allow-unchecked"}, args...)}}
}

func helmTemplate(args ...string) []string {
	return append([]string{filepath.Join(*tools, "helm3/bin/helm"), "template", "r", "--include-crds"}, args...)
}

func kustomizeBuild(dir string) []string {
	return []string{filepath.Join(*tools, "kustomize/bin/kustomize"), "build", "--load-restrictor=LoadRestrictionsNone", dir}
}

// cost is the median time and CPU time of a job's runs, and the peak resident memory, in bytes, of a command with all its child processes.
type cost struct {
	time, cpu time.Duration
	memory    int64
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// childrenCPUTime is the CPU time of all processes that have ended so far, with the workers that they waited for.
func childrenCPUTime() time.Duration {
	var usage syscall.Rusage
	// It fails only for invalid arguments.
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure runs the jobs in turn for several rounds, so that a busy moment of the machine affects them all alike.
// The first round is not timed: it warms up, and samples the memory.
func measure(b *testing.B, jobs ...job) []cost {
	b.Helper()
	costs, times, cpuTimes := make([]cost, len(jobs)), make([][]time.Duration, len(jobs)), make([][]time.Duration, len(jobs))
	for round := range *runs + 1 {
		for i, j := range jobs {
			if j.before != nil {
				j.before()
			}
			start, cpuAtStart := time.Now(), childrenCPUTime()
			for _, command := range j.commands {
				peak, err := run(b.Context(), j.dir, command, round == 0)
				if err != nil {
					b.Fatal(err)
				}
				costs[i].memory = max(costs[i].memory, peak)
			}
			if round > 0 {
				times[i], cpuTimes[i] = append(times[i], time.Since(start)), append(cpuTimes[i], childrenCPUTime()-cpuAtStart)
				costs[i].time, costs[i].cpu = median(times[i]), median(cpuTimes[i])
			}
		}
	}
	return costs
}

// run runs one command. With sampleMemory, it returns the peak resident memory of the command and its child processes.
func run(ctx context.Context, dir string, args []string, sampleMemory bool) (peak int64, err error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Stderr = dir, &stderr
	if err := command.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	var samples <-chan time.Time
	if sampleMemory {
		samples = time.Tick(5 * time.Millisecond)
	}
	for {
		select {
		case <-samples:
			peak = max(peak, residentMemory(strconv.Itoa(command.Process.Pid)))
		case err := <-done:
			if err != nil {
				err = fmt.Errorf("%s: %w\n%s", args, err, stderr.Bytes())
			}
			return peak, err
		}
	}
}

// residentMemory is the resident memory, in bytes, of a process and its descendants. Shared pages, such as the program's code, count once for each process.
func residentMemory(pid string) (total int64) {
	// A process may exit at any time, and then counts as zero.
	status, _ := os.ReadFile("/proc/" + pid + "/statm")
	var size, pages int64
	_, _ = fmt.Sscan(string(status), &size, &pages)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += residentMemory(child)
		}
	}
	return total + pages*int64(os.Getpagesize())
}

// report reports a cost, both by itself and as a multiple of the baseline's.
func report(b *testing.B, name string, measured, baseline cost) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(measured.time)/float64(baseline.time), "×time")
		b.ReportMetric(float64(measured.cpu)/float64(baseline.cpu), "×cpu")
		b.ReportMetric(float64(measured.memory)/float64(cmp.Or(baseline.memory, 1)), "×memory")
		b.ReportMetric(float64(measured.memory)/1e6, "MB")
		b.ReportMetric(measured.time.Seconds(), "s")
		b.ReportMetric(baseline.time.Seconds(), "s-beside")
	})
}
