package app

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"updraft/engine/assembly"
	"updraft/engine/asset"
	"updraft/engine/plan"
	"updraft/events"
	"updraft/functions/internal/account"
)

// maxAssetBytes bounds one asset in an upload, and all that are being packaged at once, in memory.
const maxAssetBytes = 512 << 20

// publishAssets looks for every asset before it publishes any, so that a refusal leaves nothing behind. A diff
// only looks for images. A repeated call skips what an earlier one published.
func (p *preparation) publishAssets(ctx context.Context) error {
	assets := assembly.AssetsOf(p.stacks)
	target := p.accounts.For(&plan.Context{Run: p.app.Start.Run, Action: p.traits.Action})
	store := asset.Store{S3: s3.NewFromConfig(target.Config), Config: target.Config, Account: p.own.Scope.Account}
	if p.traits.Preview {
		assets.Files = nil
	}
	parameters := slices.Sorted(maps.Keys(assets.Bootstrap))
	sizes := make([]*int64, len(assets.Files))
	var bootstrap, images, files []events.Problem
	var group sync.WaitGroup
	group.Go(func() {
		bootstrap = gather(parameters, func(_ int, name string) *events.Problem {
			return p.checkBootstrap(ctx, target, store, name, assets.Bootstrap[name])
		})
	})
	group.Go(func() {
		images = gather(assets.Images, func(_ int, image assembly.Image) *events.Problem { return checkImage(ctx, store, image) })
	})
	group.Go(func() {
		files = gather(assets.Files, func(i int, f assembly.File) (refusal *events.Problem) {
			sizes[i], refusal = p.checkFile(ctx, store, f)
			return refusal
		})
	})
	group.Wait()
	if p.traits.Preview {
		p.app.Warnings, images = append(p.app.Warnings, images...), nil
	}
	if p.refusals = bootstrap; len(bootstrap) == 0 {
		p.refusals = slices.Concat(images, files)
	}
	if len(p.refusals) > 0 {
		return ctx.Err()
	}
	memory, published := semaphore.NewWeighted(p.own.Settings.Scaled(maxAssetBytes)), 0
	p.refusals = gather(assets.Files, func(i int, f assembly.File) *events.Problem {
		if sizes[i] == nil {
			return nil
		}
		return assetProblem(p.publishFile(ctx, store, memory, f, *sizes[i]))
	})
	for _, size := range sizes {
		if size != nil {
			published++
		}
	}
	if published > 0 {
		p.app.Notes = append(p.app.Notes, events.Problemf(events.CodeAssetsPublished, "file assets: %d published, %d already there", published, len(sizes)-published))
	}
	return ctx.Err()
}

// gather checks items side by side, and returns each problem once.
func gather[T any](items []T, check func(int, T) *events.Problem) []events.Problem {
	found := make([]*events.Problem, len(items))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error { found[i] = check(i, item); return nil })
	}
	_ = group.Wait()
	var problems []events.Problem
	for _, each := range found {
		if each != nil && !slices.Contains(problems, *each) {
			problems = append(problems, *each)
		}
	}
	return problems
}

func assetProblem(err error) *events.Problem {
	if err == nil {
		return nil
	}
	return new(asset.Problem(err))
}

// checkBootstrap makes the check of the template's own rule, ahead of the assets.
func (p *preparation) checkBootstrap(ctx context.Context, target *account.Account, store asset.Store, parameter string, least int) *events.Problem {
	text, found, err := target.Parameter(ctx, parameter)
	if err == nil && !found {
		err = store.NotBootstrapped("the SSM parameter "+parameter, p.own.Scope.Region)
	}
	if version, _ := strconv.Atoi(text); err == nil && version < least {
		return new(events.Problemf(events.CodeBootstrapTooOld, "the app needs version %d of CDK's bootstrap stack, and %s says %q. Run cdk bootstrap aws://%s/%s with a recent CDK",
			least, parameter, text, p.own.Scope.Account, p.own.Scope.Region))
	}
	return assetProblem(err)
}

func checkImage(ctx context.Context, store asset.Store, image assembly.Image) *events.Problem {
	there, err := store.HasImage(ctx, image)
	if there || err != nil {
		return assetProblem(err)
	}
	return new(events.Problemf(events.CodeImageNotPublished, "the image %s is not in ECR as %s:%s, and the installation builds no images. "+
		"Deploy with the command, which builds and pushes it with Docker, or push it first with cdk-assets", image.Name, image.Repository, image.Tag))
}

// checkFile returns the size of an asset that is to be published, or nil.
func (p *preparation) checkFile(ctx context.Context, store asset.Store, f assembly.File) (*int64, *events.Problem) {
	if f.Bucket == p.own.Settings.Bucket || f.Bucket == p.own.Settings.StateBucket {
		return nil, assetProblem(fmt.Errorf("the asset %s is meant for %s, a bucket of the installation. Publish it to the bootstrap bucket", f.Name, f.Bucket))
	}
	if there, err := store.HasFile(ctx, f); there || err != nil {
		return nil, assetProblem(err)
	}
	size, err := p.assembly.Size(f)
	if most := p.own.Settings.Scaled(maxAssetBytes); err == nil && size > most {
		err = fmt.Errorf("the asset %s is over %d MiB, the most that an upload may carry. Deploy with the command, which publishes it itself%s",
			f.Name, most>>20, p.own.Settings.MemoryHint())
	}
	return &size, assetProblem(err)
}

func (p *preparation) publishFile(ctx context.Context, store asset.Store, memory *semaphore.Weighted, f assembly.File, size int64) error {
	if err := memory.Acquire(ctx, size); err != nil {
		return err
	}
	defer memory.Release(size)
	body := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if err := p.assembly.Package(body, f); err != nil {
		return fmt.Errorf("package the asset %s: %w", f.Name, err)
	}
	return store.PutFile(ctx, f, bytes.NewReader(body.Bytes()))
}
