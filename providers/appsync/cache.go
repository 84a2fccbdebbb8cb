package appsync

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/appsync"
	"github.com/aws/aws-sdk-go-v2/service/appsync/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type cacheProperties struct {
	APIID               string `cfn:"ApiId,required"`
	APICachingBehavior  string `cfn:"ApiCachingBehavior,required"`
	Type                string `cfn:",required"`
	TTL                 int64  `cfn:"Ttl,required" range:"1 3600"`
	HealthMetricsConfig string `default:"DISABLED" oneof:"ENABLED DISABLED"`
	// AppSync now encrypts every new cache, whatever these say.
	AtRestEncryptionEnabled  *bool `cfn:",writeonly"`
	TransitEncryptionEnabled *bool `cfn:",writeonly"`
}

type cacheCall = kit.Call[*appsync.Client, cacheProperties]

// cache has the id of its API, which can have only one.
func cache() kit.Type[*appsync.Client, cacheProperties] {
	return kit.Type[*appsync.Client, cacheProperties]{
		Facts: kit.Facts{
			Creation: kit.Adopts, Taken: "the API already has a cache",
			Poll:    kit.Poll{Every: 5 * time.Second, Timeout: time.Hour, Optional: true},
			Replace: []string{"AtRestEncryptionEnabled", "TransitEncryptionEnabled"}, DeleteFirst: true,
		},
		ID:       func(c *cacheCall) string { return c.Props.APIID },
		Describe: func(c *cacheCall) { c.Attr("Id", c.ID) },
		Create: func(c *cacheCall) error {
			return kit.Err(c.Client.CreateApiCache(c.Ctx, kit.To[*appsync.CreateApiCacheInput](c.Props)))
		},
		Read: func(c *cacheCall) (*cacheProperties, error) {
			live, err := getCache(c)
			if err != nil {
				return nil, err
			}
			p := kit.To[*cacheProperties](live)
			p.APIID = c.ID
			return p, nil
		},
		Update: func(c *cacheCall) error {
			if err := awaitIdle(c); err != nil {
				return err
			}
			return kit.Err(c.Client.UpdateApiCache(c.Ctx, kit.To[*appsync.UpdateApiCacheInput](c.Props)))
		},
		Delete: func(c *cacheCall) error {
			live, err := getCache(c)
			switch {
			case err != nil:
				return kit.Reading(err)
			case live.Status == types.ApiCacheStatusDeleting:
				return nil
			case changing(live):
				return kit.ErrPending
			}
			return kit.Err(c.Client.DeleteApiCache(c.Ctx, &appsync.DeleteApiCacheInput{ApiId: &c.ID}))
		},
		Status: cacheStatus,
	}
}

func getCache(c *cacheCall) (*types.ApiCache, error) {
	out, err := c.Client.GetApiCache(c.Ctx, &appsync.GetApiCacheInput{ApiId: &c.ID})
	switch {
	case err != nil:
		return nil, err
	case out.ApiCache == nil:
		return nil, kit.NotFound()
	}
	return out.ApiCache, nil
}

func changing(live *types.ApiCache) bool {
	return live.Status == types.ApiCacheStatusCreating || live.Status == types.ApiCacheStatusModifying
}

// awaitIdle lets an earlier change end, such as one that no-wait did not wait for.
func awaitIdle(c *cacheCall) error {
	live, err := getCache(c)
	if err == nil && changing(live) {
		return kit.ErrPending
	}
	return kit.Reading(err)
}

func cacheStatus(c *cacheCall) (kit.Status, error) {
	switch live, err := getCache(c); {
	case err != nil:
		return 0, err
	case changing(live):
		return kit.Busy, nil
	case live.Status == types.ApiCacheStatusDeleting:
		return kit.Deleting, nil
	case live.Status == types.ApiCacheStatusFailed && c.Request.Op != providers.Delete:
		return 0, kit.Failf("AppSync reports that the cache has failed")
	}
	return kit.Ready, nil
}
