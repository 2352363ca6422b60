package worker

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const queueName = "warrant"

// riverQueue makes one River job of each offer.
type riverQueue struct {
	river.WorkerDefaults[job]
	pool   *Pool
	client *river.Client[pgx.Tx]
}

type job struct {
	Run string `json:"run"`
}

func (job) Kind() string { return "warrant_run" }

// InsertOpts allows few attempts, as a sweep makes a new job for a run that is still due.
func (job) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: queueName, MaxAttempts: 12} }

func newRiverQueue(ctx context.Context, pool *Pool) (*riverQueue, error) {
	q := &riverQueue{pool: pool}
	driver := riverpgxv5.New(pool.db.Postgres())
	log := slog.New(warnings{pool.Log.Handler()})
	if err := q.migrate(ctx, driver, log); err != nil {
		return nil, err
	}
	config := &river.Config{
		Logger: log, JobTimeout: -1, // a run has limits of its own
		FetchCooldown: 5 * time.Millisecond, CompletedJobRetentionPeriod: time.Minute,
	}
	if pool.Concurrency > 0 {
		config.Queues = map[string]river.QueueConfig{queueName: {MaxWorkers: pool.Concurrency}}
		config.Workers = river.NewWorkers()
		river.AddWorker(config.Workers, q)
	}
	var err error
	if q.client, err = river.NewClient(driver, config); err != nil || pool.Concurrency == 0 {
		return q, err
	}
	return q, q.client.Start(context.WithoutCancel(ctx))
}

func (q *riverQueue) migrate(ctx context.Context, driver *riverpgxv5.Driver, log *slog.Logger) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	if valid, err := migrator.Validate(ctx, nil); err == nil && valid.OK {
		return nil
	}
	// Machines that start together take turns. The lock ends with its connection.
	lock, err := pgx.ConnectConfig(ctx, q.pool.db.Postgres().Config().ConnConfig)
	if err != nil {
		return err
	}
	defer lock.Close(ctx)
	// Asking again and again, since a statement that waited would hold up an index being built.
	for locked := false; ; time.Sleep(50 * time.Millisecond) {
		if err := lock.QueryRow(ctx, "SELECT pg_try_advisory_lock(hashtext('warrant river'))").Scan(&locked); err != nil {
			return err
		} else if locked {
			break
		}
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (q *riverQueue) Work(_ context.Context, j *river.Job[job]) error {
	return q.pool.resume(j.Args.Run)
}

func (q *riverQueue) NextRetry(j *river.Job[job]) time.Time {
	return time.Now().Add(backoff(j.Attempt))
}

func (q *riverQueue) offer(ctx context.Context, run string) error {
	_, err := q.client.Insert(ctx, job{run}, nil)
	return err
}

// sweep does not wait for River to rescue a dead worker's job, which takes an
// hour: a job that began a while ago and has no lease to show for it is passed over.
func (q *riverQueue) sweep(ctx context.Context, due []string) error {
	return pgx.BeginFunc(ctx, q.pool.db.Postgres(), func(tx pgx.Tx) error {
		var alone bool
		if err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock(hashtext('warrant sweep'))").Scan(&alone); err != nil || !alone {
			return err
		}
		found, _ := tx.Query(ctx, `SELECT unnest($1::text[]) EXCEPT SELECT args->>'run' FROM river_job WHERE queue = $2 AND
			(state IN ('available', 'retryable', 'scheduled') OR state = 'running' AND attempted_at > now() - interval '5 seconds')`, due, queueName)
		jobs, err := pgx.CollectRows(found, func(row pgx.CollectableRow) (river.InsertManyParams, error) {
			var j job
			err := row.Scan(&j.Run)
			return river.InsertManyParams{Args: j}, err
		})
		if err == nil && len(jobs) > 0 {
			_, err = q.client.InsertManyTx(ctx, tx, jobs)
		}
		return err
	})
}

func (q *riverQueue) stop() error {
	if q.pool.Concurrency == 0 {
		return nil
	}
	return q.client.Stop(context.Background())
}

// warnings keeps River's routine messages out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
