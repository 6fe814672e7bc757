import { describe, expect, test } from "vitest";
import { queryArchives } from "warcsmith/analysis";
import { flipped, gzip, noise } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, warcFile } from "../support/replay.js";
import { folder, warcsmith } from "../support/system.js";
import { mixedArchive } from "./tables.js";

describe("sql", () => {
  test("joins tables, and prints a table, CSV or JSON", async () => {
    const query = "SELECT title, count(*) AS n FROM pages JOIN images ON src = url GROUP BY 1";
    const print = async (...flags) => (await warcsmith(["sql", query, mixedArchive(), ...flags])).stdout;
    expect(await print()).toBe("title        n\nEbbe & Flut  1\n");
    expect(await print("--csv")).toBe("title,n\nEbbe & Flut,1\n");
    expect(await print("--json")).toBe('{"title":"Ebbe & Flut","n":1}\n');
    expect(await collect(queryArchives(query, mixedArchive()))).toEqual([{ title: "Ebbe & Flut", n: 1 }]);
  });

  test("writes Parquet, and reads it", async () => {
    const cwd = folder();
    await warcsmith(["sql", "SELECT title FROM pages;", mixedArchive(), "-o", "a.parquet"], { cwd });
    expect((await warcsmith(["sql", "--csv", "FROM 'a.parquet'", mixedArchive()], { cwd })).stdout).toBe(
      "title\nEbbe & Flut\n",
    );
  });

  test("builds only the tables that it names", async () => {
    const input = warcFile([
      capture("http://a.example/", flipped(gzip(noise(500)), 12), { headers: ["Content-Encoding: gzip"] }),
    ]);
    expect((await warcsmith(["sql", "SELECT count(*) AS links FROM files", input])).status).toBe(0);
    expect((await warcsmith(["sql", "SELECT count(*) FROM LINKS", input])).status).toBe(1);
  });

  test("refuses a wrong query before it reads anything", async () => {
    const { status, stderr } = await warcsmith(["sql", "SELECT * FROM page", "absent.warc"]);
    expect(status).toBe(2);
    expect(stderr).toContain("The tables are captures, pages");
  });

  test("gives a program the code query-failed, for a wrong query and for one that fails late", async () => {
    const failsLate =
      "SELECT CASE WHEN i < 2000000 THEN i ELSE error('too far') END FROM range(3000000) t(i)";
    for (const query of ["SELECT nothing FROM pages", failsLate])
      await expect(collect(queryArchives(query, mixedArchive()))).rejects.toMatchObject({
        code: "query-failed",
      });
  });
});
