// A DBOS workflow whose steps each return 2 KB.
package main

import (
	"context"
	"database/sql"
	"log"
	"log/slog"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"

	"example.com/warrant/bench/job"
)

func workflow(ctx dbos.Context, steps int) (string, error) {
	for range steps {
		if _, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) { return job.Result, nil }); err != nil {
			return "", err
		}
	}
	return job.Answer, nil
}

func main() {
	j := job.Read()
	config := dbos.Config{AppName: "bench", DatabaseURL: j.Database, Logger: slog.New(slog.DiscardHandler)}
	if !strings.Contains(j.Database, "://") { // its own default does not fsync a commit
		config.DatabaseURL, config.SQLiteSystemDB = "", job.Must(sql.Open("sqlite", "file:"+j.Database+
			"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)"))
		config.SQLiteSystemDB.SetMaxOpenConns(1) // a little faster than its default of eight
	}
	app := job.Must(dbos.NewContext(context.Background(), config))
	dbos.RegisterWorkflow(app, workflow)
	job.Check(dbos.Launch(app))
	j.Time(func(context.Context) (string, error) {
		return job.Must(dbos.RunWorkflow(app, workflow, j.Steps)).GetResult()
	})
	if db := config.SQLiteSystemDB; db != nil {
		var level int
		if job.Check(db.QueryRow("PRAGMA synchronous").Scan(&level)); level != 2 {
			log.Fatal("fsync was off")
		}
	}
	job.Check(dbos.Shutdown(app, 10*time.Second))
}
