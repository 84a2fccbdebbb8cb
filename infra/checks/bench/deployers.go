package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"updraft/events"
	"updraft/infra/sandbox"
)

// The deployers.
const (
	byCommand = "command"
	byUpload  = "upload"
	byPeer    = "cdkd"
)

// outcome is what a deployer saw of its run. The peer has no report.
type outcome struct {
	elapsed time.Duration
	peak    int64
	report  *events.Report
}

type deployFunc func(ctx context.Context, op operation, template []byte) (outcome, error)

// upload is timed from the start of the upload until a poll has read the final report.
func (at *site) upload(ctx context.Context, op operation, template []byte) (outcome, error) {
	key, options := "deploy/"+at.stack+".json", []string(nil)
	if op == destroy {
		key, template, options = "destroy/"+at.stack, nil, []string{"confirm=" + at.stack}
	}
	began := time.Now()
	report, err := at.user.Run(ctx, key, template, options...)
	return outcome{elapsed: time.Since(began), report: report}, err
}

func (at *site) runCommand(ctx context.Context, op operation, template []byte) (outcome, error) {
	if err := os.WriteFile(filepath.Join(at.dir, "template.json"), template, 0o600); err != nil {
		return outcome{}, err
	}
	args := []string{"deploy", "template.json", "--stack", at.stack}
	if op == destroy {
		args = []string{"destroy", at.stack, "--yes"}
	}
	done, stdout, err := at.execute(ctx, at.command, append(args, "--json", "--bucket", sandbox.Bucket)...)
	if err == nil {
		err = json.Unmarshal(stdout, &done.report)
	}
	return done, err
}

// execute times a program from its start to its exit. It gets nothing of this process's environment but PATH, so
// it has no real credentials, and no endpoint but the sandbox.
func (at *site) execute(ctx context.Context, program string, args ...string) (outcome, []byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = at.dir, &stdout, &stderr
	cmd.Env = append(isolatedEnv(at.box), "HOME="+at.dir)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return outcome{}, nil, err
	}
	var done outcome
	stop := poll(func() {
		_, peak := peakMemory(strconv.Itoa(cmd.Process.Pid))
		done.peak = max(done.peak, peak)
	})
	err := cmd.Wait()
	elapsed := time.Since(began)
	stop()
	if done.elapsed = elapsed; err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return done, stdout.Bytes(), err
}

func isolatedEnv(box *sandbox.Sandbox) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "AWS_ENDPOINT_URL=" + box.URL(), "AWS_REGION=" + sandbox.Region, "AWS_DEFAULT_REGION=" + sandbox.Region,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
