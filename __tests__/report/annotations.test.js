import { expect, test } from 'vitest';
import { annotationText, problemLines } from '../../src/report/text.ts';

test("an error's fix survives the runner's limit of 4,096 characters", () => {
  const long = 'x'.repeat(5000);
  const problem = {
    message: `it failed ${long}`,
    from: [`values ${long}`],
    detail: `Helm said ${long}`,
    fix: 'do this',
  };

  const text = annotationText(problemLines(problem));

  expect(text.slice(0, 4096)).toMatch(
    /^it failed .*\n {2}from: values .*\n {2}reason: Helm said .*\n {2}fix: do this$/,
  );
});

test('an error that fits is left whole', () => {
  expect(annotationText(['x'.repeat(3000), 'fix'])).toBe(`${'x'.repeat(3000)}\nfix`);
});
