package deployed

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"updraft/infra/sandbox/internal/runtimeapi"
	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/lambdamem"
)

const maxUnzipped = 250 << 20

// code is a function's package, as CreateFunction and UpdateFunctionCode give it.
type code struct {
	ZipFile                          []byte
	S3Bucket, S3Key, S3ObjectVersion string

	// bootstrap is set once the package is unpacked, and loaded is the configuration that it runs with.
	bootstrap, loaded string
}

// putCode notes a function's package on its way to the account.
func (f *Functions) putCode(c *wire.Call, name string) *wire.Response {
	var in struct {
		code
		FunctionName string
		Code         *code
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(c.Body, &in) != nil || json.Unmarshal(c.Body, &fields) != nil {
		return f.cfg.Account(c)
	}
	source := cmp.Or(in.Code, &in.code)
	if f.cfg.OwnBucket(source.S3Bucket) {
		if err := f.fetch(c.Request.Context(), source); err != nil {
			return c.Fail(http.StatusBadRequest, "InvalidParameterValueException", "Error occurred while GetObject. "+err.Error())
		}
		if in.Code != nil {
			fields["Code"] = wire.JSON(map[string][]byte{"ZipFile": source.ZipFile}).Body
		} else {
			fields["ZipFile"] = wire.JSON(source.ZipFile).Body
			for _, field := range []string{"S3Bucket", "S3Key", "S3ObjectVersion"} {
				delete(fields, field)
			}
		}
		c = c.WithBody(wire.JSON(fields).Body)
	}
	r := f.cfg.Account(c)
	if r.OK() {
		f.mu.Lock()
		f.code[lambdamem.Name(cmp.Or(name, in.FunctionName))] = source
		f.mu.Unlock()
	}
	return r
}

func (f *Functions) fetch(ctx context.Context, source *code) error {
	target := url.URL{Path: "/" + source.S3Bucket + "/" + source.S3Key}
	if source.S3ObjectVersion != "" {
		target.RawQuery = "versionId=" + url.QueryEscape(source.S3ObjectVersion)
	}
	r := f.cfg.Sandbox(wire.New(ctx, "s3", http.MethodGet, target.RequestURI(), nil))
	if !r.OK() {
		return fmt.Errorf("its code at s3:/%s cannot be read", target.Path)
	}
	source.ZipFile = r.Body
	return nil
}

// prepare makes a function callable, or says why it cannot run here.
func (f *Functions) prepare(ctx context.Context, function *configuration) error {
	if !strings.HasPrefix(function.Runtime, "provided") {
		return fmt.Errorf("its runtime is %s, and only provided.al2023 code runs here", cmp.Or(function.Runtime, "a container image"))
	}
	name := lambdamem.Name(function.FunctionArn)
	f.mu.Lock()
	defer f.mu.Unlock()
	source := f.code[name]
	if source == nil || f.closed {
		return errors.New("its code was not deployed through this sandbox")
	}
	if source.bootstrap == "" {
		if err := f.unpack(ctx, source); err != nil {
			return err
		}
	}
	if now := string(wire.JSON(function).Body); source.loaded != now {
		source.loaded = now
		var env []string
		for key, value := range function.Environment.Variables {
			env = append(env, key+"="+value)
		}
		// The later of two values holds, so a template cannot replace the endpoint or the credentials.
		env = append(env, f.cfg.Env(name)...)
		env = append(env, "_HANDLER="+function.Handler, "AWS_LAMBDA_FUNCTION_MEMORY_SIZE="+strconv.Itoa(function.MemorySize))
		f.lambda.Put(name, lambdamem.Function{
			Timeout: time.Duration(cmp.Or(function.Timeout, 3)) * time.Second,
			New: func() lambda.Handler {
				return &runtimeapi.Instance{Path: source.bootstrap, Env: env, Log: f.cfg.FunctionLog}
			},
		})
	}
	return nil
}

func (f *Functions) unpack(ctx context.Context, source *code) error {
	if source.ZipFile == nil {
		if err := f.fetch(ctx, source); err != nil {
			return err
		}
	}
	archive, err := zip.NewReader(bytes.NewReader(source.ZipFile), int64(len(source.ZipFile)))
	if err != nil {
		return fmt.Errorf("its code cannot be unzipped: %w", err)
	}
	var size uint64
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, maxUnzipped+1); size > maxUnzipped {
			return errors.New("its code is over 250 MB unzipped")
		}
		if !file.Mode().IsRegular() && !file.Mode().IsDir() {
			return fmt.Errorf("%s in its code is not a plain file", file.Name)
		}
	}
	program, err := fs.ReadFile(archive, "bootstrap")
	if err != nil {
		return errors.New("its code has no file named bootstrap")
	}
	if !runsHere(bytes.NewReader(program)) {
		return fmt.Errorf("its bootstrap is not a program for %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	dir, err := os.MkdirTemp("", "updraft-function-")
	if err != nil {
		return err
	}
	f.dirs = append(f.dirs, dir)
	// As an fs.FS, an archive has no name that leads out of it.
	if err = os.CopyFS(dir, archive); err != nil {
		return fmt.Errorf("its code cannot be unzipped: %w", err)
	}
	source.bootstrap, source.ZipFile = filepath.Join(dir, "bootstrap"), nil
	return nil
}

func runsHere(program io.ReaderAt) bool {
	var start [2]byte
	if _, err := program.ReadAt(start[:], 0); err == nil && string(start[:]) == "#!" {
		return runtime.GOOS != "windows"
	}
	file, err := elf.NewFile(program)
	return err == nil && runtime.GOOS == "linux" &&
		file.Machine == map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
}
