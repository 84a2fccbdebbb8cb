package cdk

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"updraft/cmd/updraft/client"
	"updraft/cmd/updraft/internal/docker"
	"updraft/engine/assembly"
	"updraft/engine/asset"
)

// PublishImage builds and pushes an image unless its repository has it, and reports whether it did. Docker's own
// output goes to log.
func (a *App) PublishImage(ctx context.Context, store asset.Store, image assembly.Image, log io.Writer) (bool, error) {
	store = asPublisher(ctx, store, image.Role)
	there, err := store.HasImage(ctx, image)
	switch {
	case client.Denied(err):
		fmt.Fprintf(log, "You may not read %s, so the image %s is not built. The deploy is refused unless it is there.\n", image.Repository, image.Name)
		return false, nil
	case there || err != nil:
		return false, err
	case a.Folder == "":
		return false, fmt.Errorf("the image %s is not in ECR, and Docker cannot build from a zip. Give the folder", image.Name)
	case image.Source.Directory == "":
		return false, fmt.Errorf("the image %s is not in ECR, and its source is not a folder of the assembly. Publish it first with cdk-assets", image.Name)
	}
	program, err := docker.Find(image.Name, log)
	if err != nil {
		return false, err
	}
	program.Folder = filepath.Join(a.Folder, filepath.FromSlash(image.Source.Directory))
	// A base image or a cache may be in the same registry, so the sign-in comes first.
	registry, err := program.Login(ctx, store.ECR(image), "")
	if err != nil {
		return false, err
	}
	target := registry + "/" + image.Repository + ":" + image.Tag
	if err := program.Run(ctx, buildArguments(image.Source, target)...); err != nil {
		return false, err
	}
	if err := program.Run(ctx, "push", target); err != nil {
		// The bootstrap repository's tags are immutable, so the second of two who push at once fails.
		if there, _ := store.HasImage(ctx, image); !there {
			return false, err
		}
	}
	return true, nil
}

// asPublisher uses the bootstrap stack's publishing role where the caller may assume it, as CDK does.
func asPublisher(ctx context.Context, store asset.Store, role string) asset.Store {
	if role == "" {
		return store
	}
	assumed := aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(store.Config), role))
	if _, err := assumed.Retrieve(ctx); err == nil {
		store.Config.Credentials = assumed
	}
	return store
}

func buildArguments(source assembly.ImageSource, tag string) []string {
	args := []string{"build", "--tag", tag}
	add := func(flag string, values ...string) {
		for _, text := range values {
			if text != "" {
				args = append(args, flag, text)
			}
		}
	}
	add("--file", source.DockerFile)
	add("--target", source.DockerBuildTarget)
	add("--platform", source.Platform)
	add("--network", source.NetworkMode)
	add("--ssh", source.DockerBuildSSH)
	add("--build-arg", joined("%s=%s", source.DockerBuildArgs)...)
	add("--build-context", joined("%s=%s", source.DockerBuildContexts)...)
	add("--secret", joined("id=%s,%s", source.DockerBuildSecrets)...)
	add("--output", source.DockerOutputs...)
	for _, cache := range source.CacheFrom {
		add("--cache-from", cacheArgument(cache))
	}
	if source.CacheTo != nil {
		add("--cache-to", cacheArgument(*source.CacheTo))
	}
	if source.CacheDisabled {
		args = append(args, "--no-cache")
	}
	return append(args, ".")
}

func cacheArgument(cache assembly.Cache) string {
	return strings.Join(append([]string{"type=" + cache.Type}, joined("%s=%s", cache.Params)...), ",")
}

func joined(format string, pairs map[string]string) []string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		texts = append(texts, fmt.Sprintf(format, key, pairs[key]))
	}
	return texts
}
