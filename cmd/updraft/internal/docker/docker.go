// Package docker runs Docker, or a program that takes its arguments, to put images in ECR.
package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
)

// Program is Docker, at work on one image.
type Program struct {
	path, image string
	log         io.Writer
	// Folder is where it runs.
	Folder string
}

// Find looks for the program. image is the name for errors, and the program's own output goes to log.
func Find(image string, log io.Writer) (*Program, error) {
	// CDK_DOCKER is how CDK is told to use Finch or Podman.
	path, err := exec.LookPath(cmp.Or(os.Getenv("CDK_DOCKER"), "docker"))
	if err != nil {
		return nil, fmt.Errorf("the image %s is not in ECR. Install Docker, or name its like in CDK_DOCKER: %w", image, err)
	}
	return &Program{path: path, image: image, log: log}, nil
}

// Run runs one of its commands.
func (p *Program) Run(ctx context.Context, args ...string) error {
	return p.run(ctx, "", p.log, args...)
}

func (p *Program) run(ctx context.Context, input string, out io.Writer, args ...string) error {
	command := exec.CommandContext(ctx, p.path, args...)
	command.Dir, command.Stdin, command.Stdout, command.Stderr = p.Folder, strings.NewReader(input), out, p.log
	// Lambda refuses the manifest list that an attestation makes of an image.
	command.Env = append(command.Environ(), "BUILDX_NO_DEFAULT_ATTESTATIONS=1")
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s %s for the image %s: %w", filepath.Base(p.path), args[0], p.image, err)
	}
	return nil
}

// Login signs in to a registry of ECR, or with "" to the caller's own, and returns its host.
func (p *Program) Login(ctx context.Context, registries *ecr.Client, registry string) (string, error) {
	own, user, password, err := credentials(ctx, registries)
	if err != nil {
		return "", fmt.Errorf("sign in to ECR for the image %s: %w", p.image, err)
	}
	registry = cmp.Or(registry, own)
	return registry, p.run(ctx, password, p.log, "login", "--username", user, "--password-stdin", registry)
}

func credentials(ctx context.Context, registries *ecr.Client) (registry, user, password string, err error) {
	out, err := registries.GetAuthorizationToken(ctx, &ecr.GetAuthorizationTokenInput{})
	if err != nil {
		return "", "", "", err
	}
	if len(out.AuthorizationData) == 0 {
		return "", "", "", errors.New("it gave no token")
	}
	data := out.AuthorizationData[0]
	token, err := base64.StdEncoding.DecodeString(aws.ToString(data.AuthorizationToken))
	user, password, _ = strings.Cut(string(token), ":")
	_, registry, _ = strings.Cut(aws.ToString(data.ProxyEndpoint), "://")
	return registry, user, password, err
}
